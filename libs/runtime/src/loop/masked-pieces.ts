import type { Mask } from '#libs/platform';
import type { Piece, PreviewType } from '#libs/sessions';

/** An erased string may arrive across several pieces, so the end of a reply waits until it cannot be the start of one. */
export class MaskedPieces {
  private readonly waiting = new Map<PreviewType, string>();

  pass(pieces: Piece[], mask: Mask): Piece[] {
    return pieces.flatMap((piece) => {
      const text = mask((this.waiting.get(piece.type) ?? '') + piece.text);
      const safe = Math.max(0, text.length - mask.longest);
      this.waiting.set(piece.type, text.slice(safe));
      return safe > 0 ? [{ ...piece, text: text.slice(0, safe) }] : [];
    });
  }
}
