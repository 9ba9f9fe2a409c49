import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient } from '#libs/client';
import { describeDuration, linkHasRun, linkRoute, shortId, type Link } from '#libs/contract';
import { warn } from '../output.js';

const POLL_MS = { first: 100, longest: 1000 };
const HINT_AFTER_MS = 5000;
const NO_WORKER =
  "No worker has taken it yet. The tenant's other links may be ahead of it, or none is running: " +
  'an operator starts one with `carryover worker`.';

/** Gives the link once the run that was asked for has ended. `requested` is the answer to that request. */
export async function waitForRun(api: ApiClient, requested: Link, seconds: number): Promise<Link> {
  const id = shortId(requested.id);
  const start = performance.now();
  let [wasTaken, hinted] = [false, false];
  for (let pause = POLL_MS.first; ; pause = Math.min(pause * 1.5, POLL_MS.longest)) {
    await sleep(pause);
    const link = await api.get<Link>(linkRoute(requested));
    if (linkHasRun(link, requested)) return link;
    if (link.state === 'paused') throw new Error(`The link was paused meanwhile. See \`carryover link status ${id}\`.`);
    wasTaken ||= link.state === 'running';
    const waited = performance.now() - start;
    if (waited >= seconds * 1000) {
      const why = wasTaken ? 'It goes on.' : NO_WORKER;
      throw new Error(
        `The run has not ended after ${describeDuration(seconds)}. ${why} See \`carryover link status ${id}\`.`,
      );
    }
    if (wasTaken || hinted || waited < HINT_AFTER_MS) continue;
    warn(`Waiting for the run of link ${id}. ${NO_WORKER}`);
    hinted = true;
  }
}
