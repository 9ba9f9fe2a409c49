import { useVirtualizer, type Virtualizer } from '@tanstack/react-virtual';
import { useCallback, useEffect, useLayoutEffect, type RefObject } from 'react';
import type { Row } from '../log/rows.js';

/** This near to the end counts as being there. */
const END_PX = 40;
const USUAL_HEIGHTS = { prompt: 96, reply: 64, call: 30, aside: 30, remark: 36, handoff: 36 };

interface Scrolling {
  element: RefObject<HTMLDivElement | null>;
  rows: Row[];
  /** The row to open at. With none, the end. */
  marked: number | undefined;
  /** Keeps the top in place, so that a fold opens downwards even at the end. */
  holdsTop: boolean;
}

/** Draws only the rows near the view, and follows new ones for a reader who is at the end. */
export function useScroller({ element, rows, marked, holdsTop }: Scrolling): Virtualizer<HTMLDivElement, Element> {
  // oxlint-disable-next-line react/incompatible-library -- the build does not use React's compiler
  const scroller = useVirtualizer({
    count: rows.length,
    getScrollElement: () => element.current,
    getItemKey: useCallback((index: number) => rows[index]?.id ?? index, [rows]),
    estimateSize: (index) => USUAL_HEIGHTS[rows[index]?.kind ?? 'call'],
    overscan: 8,
    paddingStart: 8,
    paddingEnd: 24,
    anchorTo: holdsTop ? 'start' : 'end',
    followOnAppend: true,
    scrollEndThreshold: END_PX,
  });

  useLayoutEffect(() => {
    if (marked === undefined) scroller.scrollToEnd();
    else scroller.scrollToIndex(marked, { align: 'center' });
  }, [scroller, marked]);

  // An approval or a growing draft takes room from below, which must not count as leaving the end.
  useEffect(() => {
    const box = element.current;
    if (!box) return undefined;
    let height = box.clientHeight;
    const observer = new ResizeObserver(() => {
      const lost = height - box.clientHeight;
      height = box.clientHeight;
      if (lost > 0 && scroller.isAtEnd(END_PX + lost)) scroller.scrollToEnd();
    });
    observer.observe(box);
    return () => observer.disconnect();
  }, [element, scroller]);

  return scroller;
}
