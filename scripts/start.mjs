// `npm start`: builds if need be, then is the server, so that the signals which npm passes on reach it.
const npm = process.ppid;

await import('./build.mjs');

// npm passes on only SIGINT and SIGTERM. Ended in any other way, it would leave the server running unseen.
const watch = setInterval(() => {
  if (process.ppid === npm) return;
  clearInterval(watch);
  process.kill(process.pid, 'SIGTERM');
}, 200).unref();

process.argv.splice(2, 0, 'serve');
await import('../bin/carryover.js');
