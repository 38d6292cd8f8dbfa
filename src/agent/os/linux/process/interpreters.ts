import { posix } from 'node:path';

interface Interpreter {
  name: RegExp;
  /** After such an option the code is not in a file, and what follows is its data. */
  inline: RegExp;
  /** Options that take the next argument. */
  valued: RegExp;
  /** Long options that are known to take none. */
  plain?: RegExp;
}

// Short options can be joined, as in `perl -pe`, up to the first that takes the rest of the word as its value.
const INTERPRETERS: Interpreter[] = [
  {
    name: /^(ba|da|z|k|mk|c|tc|a|fi)?sh$/,
    inline: /^-\w*[cs]|^--command/,
    valued: /^[-+]\w*[oO]$|^--(rcfile|init-file)$/,
    plain: /^--\w+$/,
  },
  { name: /^python[\d.]*$/, inline: /^-[a-zA-VYZ]*[cm]/, valued: /^-[WX]$/ },
  { name: /^perl[\d.]*$/, inline: /^-[\dacgnlpsStTuUwWX]*[eE]/, valued: /^-I$/ },
  { name: /^ruby[\d.]*$/, inline: /^-[\dacdlnpsSUvwy]*e/, valued: /^-[CEIr]$/, plain: /^--y?jit$/ },
  { name: /^php[\d.]*$/, inline: /^-[nqH]*[rRBES]/, valued: /^-[cdz]$/ },
  { name: /^lua[\d.]*$/, inline: /^-e/, valued: /^-l$/ },
  {
    name: /^node(js)?$/,
    inline: /^-([ep]+$|-eval|-print)/,
    valued: /^-(r|-require|-import|-env-file)$/,
    plain: /^--(no-|enable-|expose-|inspect(-brk)?$|watch$)/,
  },
];

/** The script that a program was given, as it was typed. Nothing if it has none, and null if there is no telling. */
export function scriptArgument(
  program: { name: string; invokedAs?: string[] },
  args: string[],
): string | null | undefined {
  // BusyBox is what it is run as. For any other program, a link's name proves nothing.
  const name = program.name === 'busybox' ? posix.basename(program.invokedAs?.at(-1) ?? '') : program.name;
  const options = INTERPRETERS.find((each) => each.name.test(name));
  for (let at = 1; options && at < args.length; at += 1) {
    const argument = args[at] as string;
    if (argument === '--') return args[at + 1];
    if (argument === '-' || options.inline.test(argument)) return undefined;
    if (options.valued.test(argument)) at += 1;
    // What follows a long option that we do not know may be its value.
    else if (/^--[\w-]+$/.test(argument) && !options.plain?.test(argument)) return args[at + 1] ? null : undefined;
    else if (!/^[-+]/.test(argument)) return argument;
  }
  return undefined;
}
