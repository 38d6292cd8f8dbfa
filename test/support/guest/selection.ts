import { GUESTS, RELEASES } from './images.ts';

/** Set by `npm run test:guests`, to the full guests that go through everything. */
const asked = process.env.PICKET_TEST_GUESTS?.split(',');

export const FULL_GUESTS = asked ?? ['debian-12'];
export const BARE_GUESTS = Object.keys(GUESTS).filter((name) => GUESTS[name].isBare);
export const NEEDED_GUESTS = [...FULL_GUESTS, ...BARE_GUESTS];

const unknown = FULL_GUESTS.filter((name) => !RELEASES[name]);
if (unknown.length > 0) throw new Error(`There is no guest ${unknown}. Choose from ${Object.keys(RELEASES)}.`);
