import { quoted } from '../contract/text.ts';
import { withInvokedNames } from './parse/invoked-names.ts';
import { fieldWarnings } from './parse/log-source.ts';
import { normalId } from './parse/rule.ts';
import {
  type AlertingRule,
  type CorrelationRule,
  type DetectionRule,
  type FilterRule,
  RuleError,
  type SigmaRule,
} from './types.ts';

const MAX_CHAIN = 16;

/** One rule that a correlation names, with the fields to read in its events. */
export interface Step {
  ruleId: string;
  groupBy: string[];
  fields: string[];
}

export interface LinkedCorrelation {
  rule: CorrelationRule;
  steps: Step[];
}

/** Rules with their references to each other resolved. */
export interface RuleSet {
  /** With their filters applied. */
  detections: DetectionRule[];
  /** Each comes after those that it names. */
  correlations: LinkedCorrelation[];
  /** Ids of the rules that only feed a correlation, and do not alert alone. */
  feeders: Set<string>;
  /** Why a correlation cannot run, by its id. */
  errors: Map<string, string>;
  /** Each rule's own warnings, and those about its references. */
  warnings: Map<string, string[]>;
  /** The correlations that name a rule, enabled or not, by that rule's id. */
  dependents: Map<string, CorrelationRule[]>;
}

function append<Value>(map: Map<string, Value[]>, key: string, ...values: Value[]): void {
  map.set(key, [...(map.get(key) ?? []), ...values]);
}

function covers({ logsource }: FilterRule, rule: DetectionRule): boolean {
  return (['product', 'category', 'service'] as const).every(
    (key) => logsource[key] === undefined || logsource[key] === rule.logsource[key],
  );
}

class Linker {
  private readonly byId = new Map<string, AlertingRule>();
  private readonly byName = new Map<string, AlertingRule[]>();
  private readonly linked = new Set<string>();
  private readonly set: RuleSet = {
    detections: [],
    correlations: [],
    feeders: new Set(),
    errors: new Map(),
    warnings: new Map(),
    dependents: new Map(),
  };

  constructor(
    private readonly rules: SigmaRule[],
    private readonly isEnabled: (rule: SigmaRule) => boolean,
  ) {
    for (const rule of rules) {
      if (rule.warnings.length > 0) this.set.warnings.set(rule.id, rule.warnings);
      if (rule.type === 'filter') continue;
      this.byId.set(rule.id, rule);
      if (rule.name) append(this.byName, rule.name, rule);
    }
  }

  link(): RuleSet {
    this.applyFilters();
    for (const rule of this.rules) if (rule.type === 'correlation') this.linkCorrelation(rule, []);
    // A correlation that is disabled or broken still claims its steps, or each of their matches would become an alert.
    for (const [id, dependents] of this.set.dependents)
      if (!dependents.some(({ generate }) => generate)) this.set.feeders.add(id);
    return this.set;
  }

  private warn(rule: SigmaRule, ...warnings: string[]): void {
    const known = this.set.warnings.get(rule.id) ?? [];
    if (warnings.length > 0) this.set.warnings.set(rule.id, [...new Set([...known, ...warnings])]);
  }

  /** A rule, or why there is none. */
  private resolve(from: SigmaRule, reference: string): AlertingRule | string {
    const named = this.byName.get(reference) ?? [];
    const beside = named.filter(({ bundle }) => bundle === from.bundle);
    const [first, second] = beside.length > 0 ? beside : named;
    const found = this.byId.get(normalId(reference)) ?? (second ? undefined : first);
    if (found) return found;
    return second
      ? `several rules are named ${quoted(reference)}; refer to one by its id`
      : `no rule has the id or name ${quoted(reference)}`;
  }

  private targetsOf(filter: FilterRule, detections: DetectionRule[]): DetectionRule[] {
    if (filter.rules.length === 0) return detections.filter((rule) => covers(filter, rule));
    return filter.rules.flatMap((reference) => {
      const rule = this.resolve(filter, reference);
      if (typeof rule !== 'string' && rule.type === 'detection' && covers(filter, rule)) return [rule];
      const cause = typeof rule === 'string' ? rule : `${quoted(reference)} is not a rule of the filter's log source`;
      this.warn(filter, `filter.rules: ${cause}`);
      return [];
    });
  }

  private applyFilters(): void {
    const detections = this.rules.filter((rule) => rule.type === 'detection');
    const filters = new Map<string, FilterRule[]>();
    for (const filter of this.rules.filter((rule) => rule.type === 'filter')) {
      const targets = this.targetsOf(filter, detections);
      if (this.isEnabled(filter)) for (const { id } of targets) append(filters, id, filter);
    }
    this.set.detections = detections.filter(this.isEnabled).map((rule) => {
      const operands = filters.get(rule.id)?.map(({ condition }) => withInvokedNames(rule, condition));
      return operands ? { ...rule, condition: { kind: 'and', operands: [rule.condition, ...operands] } } : rule;
    });
  }

  private linkCorrelation(rule: CorrelationRule, above: CorrelationRule[]): void {
    if (this.linked.has(rule.id)) return;
    for (const reference of rule.correlation.rules) {
      const target = this.resolve(rule, reference);
      const candidates = typeof target === 'string' ? (this.byName.get(reference) ?? []) : [target];
      for (const { id } of candidates) append(this.set.dependents, id, rule);
    }
    try {
      const steps = rule.correlation.rules.map((reference) => this.linkStep(rule, reference, [...above, rule]));
      if (this.isEnabled(rule)) this.set.correlations.push({ rule, steps });
    } catch (error) {
      if (!(error instanceof RuleError)) throw error;
      this.set.errors.set(rule.id, error.message);
    }
    this.linked.add(rule.id);
  }

  private linkStep(rule: CorrelationRule, reference: string, chain: CorrelationRule[]): Step {
    const fail = (key: string, message: string): never => {
      throw new RuleError(`correlation.${key}: ${message}`);
    };
    const target = this.resolve(rule, reference);
    if (typeof target === 'string') return fail('rules', target);
    if (target.type === 'correlation') {
      if (chain.includes(target)) fail('rules', `${quoted(reference)} leads back to this rule`);
      if (chain.length >= MAX_CHAIN) fail('rules', `the chain is longer than ${MAX_CHAIN} correlations`);
      this.linkCorrelation(target, chain);
      if (this.set.errors.has(target.id)) fail('rules', `${quoted(reference)} cannot run`);
    }

    const { aliases, groupBy, fields } = rule.correlation;
    const fieldFor = (name: string): string => {
      if (!Object.hasOwn(aliases, name)) return name;
      const isTarget = ([key]: [string, string]): boolean => key === target.name || normalId(key) === target.id;
      const [, field] = Object.entries(aliases[name] ?? {}).find(isTarget) ?? [];
      return field ?? fail('aliases', `${quoted(name)} names no field for ${quoted(reference)}`);
    };
    const step = { ruleId: target.id, groupBy: groupBy.map(fieldFor), fields: fields.map(fieldFor) };
    if (!this.isEnabled(target)) this.warn(rule, `The rule ${quoted(reference)}, which it needs, is disabled`);
    if (target.type === 'correlation') return step;
    if (target.eventTypes.length > 0) this.warn(rule, ...fieldWarnings(target, [...step.groupBy, ...step.fields]));
    else this.warn(rule, `Picket does not collect the log source of ${quoted(reference)}`);
    return step;
  }
}

export function linkRules(rules: SigmaRule[], isEnabled: (rule: SigmaRule) => boolean = () => true): RuleSet {
  return new Linker(rules, isEnabled).link();
}
