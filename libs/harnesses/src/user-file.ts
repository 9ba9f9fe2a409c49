import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';

const BOM = '\ufeff';

/** Where a write must go so that a dotfile's link stays a link, even one whose target does not exist yet. */
function targetOf(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  const isLink = fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? resolve(dirname(path), fs.readlinkSync(path)) : path;
}

/** A text file of the user's, changed in memory until `save`. It keeps its encoding, its mode and any link to it. */
export abstract class UserFile {
  /** Null if there is no file. */
  protected readonly original: string | null;
  private readonly target: string;
  private readonly encoding: BufferEncoding;
  private readonly bom: string;

  constructor(readonly path: string) {
    this.target = targetOf(path);
    const bytes = fs.existsSync(this.target) ? fs.readFileSync(this.target) : null;
    this.encoding = bytes?.[0] === 0xff ? 'utf16le' : 'utf8';
    const text = bytes?.toString(this.encoding) ?? '';
    if (bytes && (text.includes('\0') || !Buffer.from(text, this.encoding).equals(bytes)))
      throw this.refusal('is not UTF-8 text');
    this.bom = text.startsWith(BOM) ? BOM : '';
    this.original = bytes && text.slice(this.bom.length);
  }

  abstract get changed(): boolean;

  /** What `save` writes. Null removes the file. */
  protected abstract get content(): string | null;

  /** UTF-8 with no byte-order mark, which is all that some harnesses read. */
  get isPlainUtf8(): boolean {
    return this.bom === '';
  }

  /** Throws if `save` could not write. */
  checkWritable(): void {
    if (!this.changed) return;
    try {
      fs.mkdirSync(dirname(this.target), { recursive: true });
      fs.accessSync(dirname(this.target), fs.constants.W_OK);
      if (this.original !== null) fs.accessSync(this.target, fs.constants.W_OK);
    } catch {
      throw this.refusal('cannot be written');
    }
  }

  /** The harness may be running, so it must find the old file or the new one, whole. */
  save(): void {
    if (!this.changed) return;
    const { content } = this;
    if (content === null) return fs.rmSync(this.target);
    const before = fs.statSync(this.target, { throwIfNoEntry: false });
    const draft = `${this.target}.carryover-${process.pid}`;
    fs.writeFileSync(draft, this.bom + content, { encoding: this.encoding, mode: 0o600, flush: true });
    if (before) fs.chmodSync(draft, before.mode);
    if (before && process.getuid?.() === 0) fs.chownSync(draft, before.uid, before.gid);
    fs.renameSync(draft, this.target);
  }

  protected refusal(fault: string): Error {
    return new Error(`${this.path} ${fault}. Nothing was changed.`);
  }
}

/** Saves all of the files, or none if one cannot be written. */
export function saveAll(...files: UserFile[]): { path: string; changed: boolean }[] {
  for (const file of files) file.checkWritable();
  for (const file of files) file.save();
  return files.map(({ path, changed }) => ({ path, changed }));
}
