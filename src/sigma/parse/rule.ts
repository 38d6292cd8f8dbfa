import * as z from 'zod';
import { isRecord } from '../../contract/json.ts';
import { ruleLevel } from '../../contract/scalars.ts';
import { type Expression, RuleError, type RuleHead, type SigmaRule } from '../types.ts';
import type { Allowance } from './allowance.ts';
import { parseConditions } from './condition.ts';
import { parseCorrelation } from './correlation.ts';
import { checked, under } from './faults.ts';
import { withInvokedNames } from './invoked-names.ts';
import { scopeOf, sourceWarnings, withinCategory } from './log-source.ts';
import { parseSelection } from './selection.ts';
import type { Placeholders } from './text-modifiers.ts';

/** A UUID is the same in either case. Any other id is kept as written. */
export function normalId(id: string): string {
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(id) ? id.toLowerCase() : id;
}

const word = z.string().trim().toLowerCase().optional();
const label = z.string().trim().min(1).max(256);

const head = z.compile(
  z.object({
    title: z.string().trim().min(1).max(1000),
    id: label.overwrite(normalId).optional(),
    name: label.optional(),
    level: ruleLevel.default('medium'),
    status: word,
    generate: z.boolean().default(false),
    placeholders: z
      .record(z.string(), z.union([z.string().transform((one) => [one]), z.array(z.string())]))
      .default({}),
  }),
);
const source = z.compile(z.object({ logsource: z.object({ product: word, category: word, service: word }) }));
const search = z.compile(z.object({ condition: z.union([z.string(), z.array(z.string()).min(1)]) }));
const filterTargets = z.object({ rules: z.array(z.string().trim()).default([]) });

const SECTIONS = ['detection', 'correlation', 'filter'];

/** What only informs the reader is no reason to refuse a rule, whatever its form. */
function notes(given: unknown): string[] {
  return (Array.isArray(given) ? given : [given]).filter((item) => typeof item === 'string');
}

function parseSearch(section: unknown, placeholders: Placeholders, allowance: Allowance): Expression {
  const { condition } = checked(search, section);
  const { condition: _, ...named } = section as Record<string, unknown>;
  if (Object.hasOwn(named, 'timeframe'))
    throw new RuleError('it left Sigma in version 2; write a correlation rule', ['timeframe']);
  const selections = Object.entries(named).map(([name, body]): [string, Expression] => [
    name,
    under(name, () => parseSelection(body, placeholders, allowance)),
  ]);
  return parseConditions([condition].flat(), new Map(selections));
}

/** Throws a RuleError. A rule without an id of its own has an empty one, for the caller to fill in with its bundle. */
export function parseRuleDocument(document: unknown, allowance: Allowance): SigmaRule {
  if (!isRecord(document)) throw new RuleError('a rule is a YAML map with title, logsource and detection');
  const sections = SECTIONS.filter((name) => Object.hasOwn(document, name));
  if (sections.length === 0) throw new RuleError('this is no Sigma rule: it has no detection, correlation or filter');
  if (sections.length > 1) throw new RuleError(`${sections.join(' and ')} belong in separate documents`);

  const { id = '', name, title, level, status, generate, placeholders } = checked(head, document);
  const common: RuleHead = {
    id,
    bundle: '',
    name,
    title,
    level,
    status,
    description: notes(document.description).join('\n').trim(),
    author: notes(document.author).join(', ') || null,
    tags: notes(document.tags).map((tag) => tag.toLowerCase()),
    falsePositives: notes(document.falsepositives),
    references: notes(document.references),
    warnings: [],
  };
  if (sections[0] === 'correlation') {
    const parsed = under('correlation', () => parseCorrelation(document.correlation));
    return { ...common, type: 'correlation', correlation: parsed.correlation, generate: parsed.generate ?? generate };
  }

  const { logsource } = checked(source, document);
  if (sections[0] === 'filter') {
    return under('filter', () => {
      const { rules } = checked(filterTargets, document.filter);
      const { rules: _, ...section } = document.filter as Record<string, unknown>;
      const condition = parseSearch(section, placeholders, allowance);
      const named = rules.join().toLowerCase() === 'any' ? [] : rules;
      const warnings = logsource.category ? sourceWarnings(logsource, condition) : [];
      return { ...common, type: 'filter', logsource, rules: named, condition, warnings };
    });
  }
  const condition = under('detection', () => parseSearch(document.detection, placeholders, allowance));
  return {
    ...common,
    ...scopeOf(logsource),
    type: 'detection',
    logsource,
    condition: withinCategory(logsource, withInvokedNames(scopeOf(logsource), condition)),
    warnings: sourceWarnings(logsource, condition),
  };
}
