import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Machine } from '../connector.js';
import { settingIn } from '../settings-file.js';
import { fieldsOf, stringOf } from '../values.js';
import { configFolder, stateFolder } from './folders.js';
import type { Opencode } from './program.js';

export interface Model {
  providerID: string;
  modelID: string;
}

function parsed(name: unknown): Model | undefined {
  const [, providerID, modelID] = /^([^\s/{]+)\/([^\s{]+)$/m.exec(stringOf(name) ?? '') ?? [];
  return providerID && modelID ? { providerID, modelID } : undefined;
}

/** A session goes on with the model that its last prompt names, so a copy must name one that the person has. */
export async function usualModel(machine: Machine, opencode: Opencode, cwd: string): Promise<Model> {
  const configured = [cwd, configFolder(machine)]
    .flatMap((folder) => [join(folder, 'opencode.jsonc'), join(folder, 'opencode.json')])
    .map((path) => settingIn(path, ['model']));
  const { providerID, modelID } = fieldsOf(settingIn(join(stateFolder(machine), 'model.json'), ['recent', 0]));
  const recent = [providerID, modelID].filter(stringOf).join('/');
  const model =
    [...configured, recent].map(parsed).find(Boolean) ??
    parsed(readFileSync(await opencode.run(['models'], cwd), 'utf8'));
  if (!model) throw new Error('opencode has no model. Set one up with `opencode auth login`.');
  return model;
}
