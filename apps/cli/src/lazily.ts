/** Actions that load their module only when they run, so that every other command starts without it. */
export function lazily<Actions extends Record<keyof Actions, (...args: never[]) => Promise<void>>>(
  load: () => Promise<Actions>,
): (name: keyof Actions) => (...args: unknown[]) => Promise<void> {
  return (name) =>
    async (...args) =>
      (await load())[name](...(args as never[]));
}
