import { AS_INVOKED, invokedReader } from '../../contract/sysmon/invoked.ts';
import type { Expression, FieldTest } from '../types.ts';
import type { Scope } from './log-source.ts';

/**
 * Lets a test of a program's path or name also pass on the names that it was run by, such as a link's or a script's.
 * Anyone can make a link with any name, so this holds only where passing leads to a match, and never under a `not`.
 */
export function withInvokedNames({ osType = 'linux', eventTypes }: Scope, condition: Expression): Expression {
  // A selection that a condition names twice stays one object, which the index compiles once.
  const widened = new Map<FieldTest, Expression>();

  function widen(test: FieldTest): Expression {
    const { field } = test;
    const anyOf = test.anyOf.filter(({ kind }) => kind === 'pattern' || kind === 'check');
    if (field === null || anyOf.length === 0 || !eventTypes.some((type) => invokedReader(type, field))) return test;
    return { kind: 'or', operands: [test, { kind: 'field', field: field + AS_INVOKED, anyOf }] };
  }

  function rewrite(expression: Expression, isNegated: boolean): Expression {
    if (expression.kind === 'not') return { kind: 'not', operand: rewrite(expression.operand, !isNegated) };
    if (expression.kind !== 'field')
      return { kind: expression.kind, operands: expression.operands.map((operand) => rewrite(operand, isNegated)) };
    if (isNegated) return expression;
    if (!widened.has(expression)) widened.set(expression, widen(expression));
    return widened.get(expression) as Expression;
  }

  return osType === 'linux' ? rewrite(condition, false) : condition;
}
