// Which files are memories, wherever they lie.

const NOT_NOTES =
  /^(\.git|\.carryover|\.DS_Store|Thumbs\.db|desktop\.ini|\.#.*|#.*#|~\$.*|\._.*|.*~|.*\.(sw[a-px]|tmp|crswap|kate-swp)|.*___jb_(tmp|old)___|\.goutputstream-.*)$/i;

/** The file with which Vim tries a folder. A folder of that name is someone's, as for a ticket. */
const VIM_PROBE = /(^|\/)4913$/;

/** What git, editors and file managers leave beside a person's files. Neither side's are synced. A folder ends in `/`. */
export function isIgnored(path: string): boolean {
  return VIM_PROBE.test(path) || path.split('/').some((name) => NOT_NOTES.test(name));
}

/** Nothing if it is not text. UTF-8 is kept byte for byte, and UTF-16 is told by its byte order mark. */
export function decodeText(bytes: Uint8Array): string | undefined {
  const encoding = { '255,254': 'utf-16le', '254,255': 'utf-16be' }[bytes.subarray(0, 2).join()] ?? 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: encoding === 'utf-8' }).decode(bytes);
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

/** Whether to ask before deleting so many of so many. */
export function isMassDelete(deleting: number, total: number): boolean {
  return deleting > 50 || (deleting > 5 && deleting > total / 2) || (deleting > 1 && deleting === total);
}

/** Reserved characters, a last dot or space, devices, and short names such as GIT~1, which stand for others. */
const NOT_ON_WINDOWS =
  /[<>:"\\|?*]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)|^[^.]{1,6}~\d+(\.|$)/i;

export function fitsWindows(path: string): boolean {
  return !path.split('/').some((name) => NOT_ON_WINDOWS.test(name));
}
