// The commands that work on a descriptor's file. This is loaded only for them, since it brings YAML.
import { existsSync } from 'node:fs';
import { ApiError, DEFAULT_URL, readSignIn, serverUrl } from '#libs/client';
import { SCHEMA_VERSION, shortId, type Revision } from '#libs/contract';
import { diffDescriptors, toJson, toYaml } from '#libs/descriptor';
import { report, type JsonOption } from '../output.js';
import { labelOf, loadFile, refuseFile, saveFile, type FileOptions } from './file.js';
import { previewRetention, warnOfRetention } from './retention.js';
import { describeChanges, explainGuard, getActive, getRevision, reportActivation, startsAs } from './revisions.js';
import { getTarget, type Target } from './target.js';

export type InitOptions = JsonOption & { force?: boolean };
export type DiffOptions = FileOptions & { exitCode?: boolean };
export type ApplyOptions = FileOptions & { expect?: string };

export async function init(file: string, options: InitOptions): Promise<void> {
  const target = readSignIn() && (await getTarget());
  const active = target && (await getActive(target));
  const descriptor = active?.descriptor ?? { schema_version: SCHEMA_VERSION };
  const url = target?.api.signIn.url ?? serverUrl(process.env.CARRYOVER_URL?.trim() || DEFAULT_URL);
  const text = /\.json$/i.test(file) ? toJson(descriptor) : toYaml(descriptor, url);
  if (file !== '-') await saveFile(file, text, options);
  report(options, { file, revision_id: active?.id ?? null, descriptor }, () => {
    if (file === '-') return text.replace(/\n$/, '');
    if (!target || !active) return `Wrote a starter to ${file}, since this machine is not signed in.`;
    return `Wrote ${file}, from revision ${shortId(active.id)} of ${target.name}.`;
  });
}

export async function validate(file: string, options: FileOptions): Promise<void> {
  const { descriptor } = await loadFile(file, options);
  report(options, { file, valid: true, descriptor }, () => `${labelOf(file)} is valid.`);
}

interface Side {
  source: { file: string } | { revision_id: string };
  label: string;
  descriptor: Record<string, unknown>;
}

const isFile = (typed: string): boolean => existsSync(typed) || !/^\w+$/.test(typed);

async function sideOf(target: Target, typed: string, options: FileOptions): Promise<Side> {
  if (!isFile(typed)) return revisionSide(await getRevision(target, typed));
  return { source: { file: typed }, label: labelOf(typed), descriptor: (await loadFile(typed, options)).descriptor };
}

function revisionSide({ id, descriptor }: Revision): Side {
  return { source: { revision_id: id }, label: `revision ${shortId(id)}`, descriptor };
}

/** With one operand, the other side is the active revision: a file comes after it, and a revision before. */
export async function diff(first: string, second: string | undefined, options: DiffOptions): Promise<void> {
  const target = await getTarget();
  const one = await sideOf(target, first, options);
  const other = second === undefined ? revisionSide(await getActive(target)) : await sideOf(target, second, options);
  const [from, to] = second === undefined && 'file' in one.source ? [other, one] : [one, other];
  const changes = diffDescriptors(from.descriptor, to.descriptor);
  const due = 'file' in to.source ? await previewRetention(target, to.descriptor) : null;
  const changed = changes.length > 0;
  const span = `from ${from.label} to ${to.label}, in ${target.name}`;
  report(options, { from: from.source, to: to.source, changed, changes, retention_due: due }, () =>
    changed ? `Changes ${span}:\n${describeChanges(changes)}` : `No changes ${span}.`,
  );
  warnOfRetention(due, 'would delete now');
  if (options.exitCode && changed) process.exitCode = 1;
}

export async function apply(file: string, options: ApplyOptions): Promise<void> {
  const reading = await loadFile(file, options);
  const target = await getTarget();
  const active = await getActive(target);
  const { expect } = options;
  // One that does not match goes to the server too, which lets a repeated publication pass.
  const guard = expect && startsAs(active.id, expect) ? active.id : expect;
  const revision = await target.api
    .post<Revision>(`${target.path}/revisions`, { descriptor: reading.descriptor, expected_revision_id: guard })
    .catch((error: unknown) => {
      const problems = error instanceof ApiError ? reading.locate(error.message) : [];
      return problems.length > 0 ? refuseFile(file, problems, options) : explainGuard(error, `${expect} (--expect)`);
    });
  await reportActivation(target, active, revision, options);
}
