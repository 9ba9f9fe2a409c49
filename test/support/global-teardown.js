export default function tearDown() {
  return globalThis.stopTestPostgres();
}
