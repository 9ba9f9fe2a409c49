import { useEffect, useState } from 'react';
import { useSearchParams } from 'react-router';

/** Filters that live in the URL. One that is at its default is left out there. */
export function useFilters<Name extends string>(
  defaults: Record<Name, string>,
): [Record<Name, string>, (changes: Partial<Record<Name, string>>) => void] {
  const [params, setParams] = useSearchParams();
  const names = Object.keys(defaults) as Name[];
  const values = Object.fromEntries(names.map((name) => [name, params.get(name) ?? defaults[name]]));

  function change(changes: Partial<Record<Name, string>>): void {
    const next = new URLSearchParams(location.search);
    for (const name of names) {
      const value = changes[name];
      if (value === defaults[name]) next.delete(name);
      else if (value !== undefined) next.set(name, value);
    }
    setParams(next, { replace: true, preventScrollReset: true, flushSync: true });
  }
  return [values as Record<Name, string>, change];
}

/** A value once it has stopped changing, so that typing does not make a request for each key. */
export function useSettled<Value>(value: Value, milliseconds = 200): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
