import type { Archive } from './archive.js';
import type { Connector } from './connector.js';
import type { Resumer } from './resumer.js';

/** All that the CLI knows of one harness, but for its recorder. It lacks the parts that the harness has no way to. */
export interface Adapter {
  connector?: Connector;
  archive?: Archive;
  resumer?: Resumer;
}
