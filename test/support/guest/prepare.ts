// Makes the images that are named, or else those that the tests need. It runs before the sandbox, which has no network.
import { canMakeGuests } from '../machine.ts';
import { GUESTS, isMade, makeImage } from './images.ts';
import { NEEDED_GUESTS } from './selection.ts';

const wanted = process.argv.length > 2 ? process.argv.slice(2) : NEEDED_GUESTS;
const missing = wanted.filter((name) => canMakeGuests && GUESTS[name] && !isMade(name));

async function work() {
  for (let name = missing.shift(); name; name = missing.shift()) {
    console.log(`Making the guest ${name}, once...`);
    // The tests then say that they are skipped.
    await makeImage(name).catch(({ message }) => console.error(message));
  }
}
await Promise.all([work(), work()]);
