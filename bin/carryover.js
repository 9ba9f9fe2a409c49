#!/usr/bin/env node
const { main } = await import('../dist/apps/cli/src/main.js');
await main(process.argv);
