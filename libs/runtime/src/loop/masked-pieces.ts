import type { Mask } from '#libs/platform';
import type { Piece, PreviewType } from '#libs/sessions';

/** An erased string may arrive across several pieces, so the end of a reply waits until it cannot be the start of one. */
export class MaskedPieces {
  private readonly waiting = new Map<PreviewType, string>();

  pass(pieces: Piece[], mask: Mask): Piece[] {
    return pieces.flatMap((piece) => {
      const text = mask((this.waiting.get(piece.type) ?? '') + piece.text);
      const cut = Math.max(0, text.length - mask.longest);
      // Each half of a character would be stored as U+FFFD.
      const safe = (text.codePointAt(cut - 1) ?? 0) > 0xffff ? cut - 1 : cut;
      this.waiting.set(piece.type, text.slice(safe));
      return safe > 0 ? [{ ...piece, text: text.slice(0, safe) }] : [];
    });
  }
}
