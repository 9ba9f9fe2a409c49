import { ChevronRight, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFold } from './folds.js';
import styles from './rows.module.css';

interface FoldProps {
  id: string;
  icon: LucideIcon;
  title: string;
  gist: ReactNode;
  marks?: ReactNode;
  beginsOpen: boolean;
  children: ReactNode;
}

/** One line, which opens. */
export function Fold({ id, icon: Icon, title, gist, marks, beginsOpen, children }: FoldProps): ReactNode {
  const [isOpen, toggle] = useFold(id, beginsOpen);
  return (
    <div className={styles.fold} data-open={isOpen || undefined}>
      <button type="button" aria-expanded={isOpen} onClick={toggle}>
        <Icon />
        <strong className="truncate">{title}</strong> <span className={`truncate ${styles.gist}`}>{gist}</span> {marks}
        <ChevronRight />
      </button>
      {isOpen && <div className={styles.parts}>{children}</div>}
    </div>
  );
}
