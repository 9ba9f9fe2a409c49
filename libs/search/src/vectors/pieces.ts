import { LIMITS } from '#libs/contract';
import { headingOf, type SearchDocument } from '../store/document.js';

/** With its heading, a piece of prose fits a model that takes 512 tokens. */
const PIECE_BYTES = 1200;
const HEADING_BYTES = 200;

export interface Piece {
  start: number;
  /** What the model is given. */
  input: string;
}

const encoder = new TextEncoder();

/** It splits no character. */
const firstBytes = (text: string, bytes: number): string =>
  text.slice(0, encoder.encodeInto(text, new Uint8Array(bytes)).read);

/** It ends with a line if it can, and else with a word. */
function firstPiece(text: string): string {
  const most = firstBytes(text, PIECE_BYTES);
  if (most.length === text.length) return most;
  const end = ['\n', ' '].map((gap) => most.lastIndexOf(gap)).find((index) => index > most.length / 2);
  return end === undefined ? most : most.slice(0, end + 1);
}

/** At least one. Each starts with the document's heading, which says what it is about. */
export function piecesOf(document: Pick<SearchDocument, 'path' | 'title' | 'text'>): Piece[] {
  const heading = firstBytes(headingOf(document).trim(), HEADING_BYTES);
  const text = document.text.trimEnd();
  const pieces: Piece[] = [];
  let start = 0;
  do {
    const piece = firstPiece(text.slice(start));
    pieces.push({ start, input: `${heading}\n${piece}`.trim() });
    start += piece.length;
  } while (start < text.length && pieces.length < LIMITS.embeddedPieces);
  return pieces;
}
