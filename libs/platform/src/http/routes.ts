import { RequestMethod, type Type } from '@nestjs/common';
import { METHOD_METADATA, MODULE_METADATA, PATH_METADATA } from '@nestjs/common/constants.js';

export interface Route {
  method: string;
  /** As in `/v1/sessions/:id`. */
  path: string;
  /** Carries the route's decorators. */
  handler: () => unknown;
}

const listOn = <Item>(target: object, key: string): Item[] =>
  [(Reflect.getMetadata(key, target) ?? []) as Item].flat() as Item[];

function controllersOf(module: Type): Type[] {
  const imported = listOn<Type>(module, MODULE_METADATA.IMPORTS).flatMap(controllersOf);
  return [...new Set([...imported, ...listOn<Type>(module, MODULE_METADATA.CONTROLLERS)])];
}

/** Every route of a module and of what it imports, read from the decorators with nothing started. */
export function routesOf(module: Type): Route[] {
  return controllersOf(module).flatMap((controller) => {
    const [prefix] = listOn<string>(controller, PATH_METADATA);
    const members = Object.entries(Object.getOwnPropertyDescriptors(controller.prototype));
    return members.flatMap(([name, { value }]) => {
      if (name === 'constructor' || typeof value !== 'function') return [];
      const handler = value as Route['handler'];
      const method = RequestMethod[Reflect.getMetadata(METHOD_METADATA, handler) as RequestMethod];
      return listOn<string>(handler, PATH_METADATA).map((path) => ({
        method,
        path: `/${prefix}/${path}`.replace(/\/+/g, '/').replace(/(.)\/$/, '$1'),
        handler,
      }));
    });
  });
}
