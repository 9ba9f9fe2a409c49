import type { OutlineEntry } from '#libs/contract';

export interface Folder {
  /** With a slash at its end. */
  path: string;
  name: string;
  count: number;
  folders: Map<string, Folder>;
  memories: OutlineEntry[];
}

/** One line of the tree: a memory, or else a folder. */
export interface Row {
  path: string;
  name: string;
  parent: string;
  depth: number;
  position: number;
  siblings: number;
  memory?: OutlineEntry;
  count?: number;
  isOpen?: boolean;
}

const newFolder = (path: string, name: string): Folder => ({ path, name, count: 0, folders: new Map(), memories: [] });

/** Those whose path or title has every word of the filter. */
export function treeOf(memories: OutlineEntry[], filter: string): Folder {
  const words = filter.toLowerCase().split(/\s+/);
  const top = newFolder('/', '');
  for (const memory of memories) {
    const text = `${memory.path} ${memory.title ?? ''}`.toLowerCase();
    if (!words.every((word) => text.includes(word))) continue;
    let folder = top;
    for (const name of memory.path.split('/').slice(1, -1)) {
      const inner = folder.folders.get(name) ?? newFolder(`${folder.path}${name}/`, name);
      folder.folders.set(name, inner);
      folder = inner;
      folder.count++;
    }
    folder.memories.push(memory);
  }
  return top;
}

/** Folders first. */
export function rowsOf(folder: Folder, isOpen: (path: string) => boolean, depth = 0): Row[] {
  const { path: parent, folders, memories } = folder;
  const place = { parent, depth, siblings: folders.size + memories.length };
  return [
    ...[...folders.values()].flatMap((inner, index) => {
      const { path, name, count } = inner;
      const row = { ...place, position: index + 1, path, name, count, isOpen: isOpen(path) };
      return [row, ...(row.isOpen ? rowsOf(inner, isOpen, depth + 1) : [])];
    }),
    ...memories.map((memory, index) => ({
      ...place,
      position: folders.size + index + 1,
      path: memory.path,
      name: memory.path.slice(parent.length),
      memory,
    })),
  ];
}
