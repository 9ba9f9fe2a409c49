import type { Actor } from './actor.js';
import type { Stage } from './stage.js';

/** The same on every run, so that the server gets one demo project and not one for each. */
export const REMOTE = 'https://example.com/carryover/demo-shop.git';

const CART_BEFORE = `export function total(items) {
  return items.reduce((sum, item) => sum + item.cents * item.quantity, 0);
}
`;
const CART_AFTER = `import { discountOf } from './discounts.js';

export function total(items, code) {
  const cents = items.reduce((sum, item) => sum + item.cents * item.quantity, 0);
  return cents - discountOf(code, cents);
}
`;
const DISCOUNTS = `const PERCENT_OFF = { WELCOME10: 10, SPRING15: 15 };

export const discountOf = (code, cents) => (cents * (PERCENT_OFF[code] ?? 0)) / 100;
`;
const TEST_OUTPUT = `Exit code 1
✔ WELCOME10 takes 10% off
✖ a total is a whole number of cents
  total([{ cents: 1999, quantity: 1 }], 'SPRING15'): expected 1699, got 1699.15
3 passed, 1 failed`;

export const GOAL = 'Add discount codes to the checkout: WELCOME10 takes 10% off, and SPRING15 takes 15%.';
export const SECOND_PROMPT = 'Where were we?';
const REPLY =
  'Both codes work, but one test fails: 15% off 19.99 leaves a fraction of a cent. I would round in discountOf(), ' +
  'so that the receipt and the total agree.';
const TODOS = [
  { content: 'Apply the code in total()', status: 'completed' },
  { content: 'Round the discount to whole cents', status: 'in_progress' },
  { content: 'Show the discount on the receipt', status: 'pending' },
];

export type Narrate = (speaker: 'you' | 'agent' | '', line: string) => void;

export async function setUpShop(stage: Stage): Promise<void> {
  stage.writeFile('src/cart.js', CART_BEFORE);
  await stage.git('init');
  await stage.git('checkout', '-b', 'discount-codes');
  await stage.git('add', '.');
  await stage.git('commit', '-m', 'Add the cart');
  await stage.git('remote', 'add', 'origin', REMOTE);
  await stage.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
}

/** A piece of work that is left half done. */
export async function playFirstSession(stage: Stage, actor: Actor, narrate: Narrate): Promise<void> {
  await actor.start();
  narrate('you', GOAL);
  await actor.prompt(GOAL);

  narrate('agent', 'writes src/discounts.js and edits src/cart.js');
  const discounts = stage.writeFile('src/discounts.js', DISCOUNTS);
  actor.useTool('Write', { file_path: discounts, content: DISCOUNTS }, 'File created successfully.');
  const cart = stage.writeFile('src/cart.js', CART_AFTER);
  actor.useTool(
    'Edit',
    { file_path: cart, old_string: CART_BEFORE, new_string: CART_AFTER },
    'The file has been updated.',
  );
  actor.useTool('TodoWrite', { todos: TODOS }, 'Todos have been modified successfully.');

  narrate('', 'runs `npm test`: 3 passed, 1 failed');
  actor.useTool('Bash', { command: 'npm test' }, TEST_OUTPUT, { failed: true });
  narrate('', `"${REPLY}"`);
  await actor.reply(REPLY);

  narrate('you', 'close the terminal, and write nothing down');
  await actor.end();
}
