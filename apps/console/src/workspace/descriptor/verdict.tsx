import { CircleAlert, CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural } from '#libs/contract';
import type { Change, Problem } from '#libs/descriptor';
import styles from './descriptor.module.css';

const MOST_SHOWN = 50;
const VERBS = { added: 'Added', removed: 'Removed', changed: 'Changed', reordered: 'Reordered' };

/** Beside the editor: what is wrong with the text or, if nothing is, what it changes. */
export function Verdict({ problems, changes }: { problems: Problem[]; changes: Change[] }): ReactNode {
  const isValid = problems.length === 0;
  const valid = changes.length > 0 ? `Valid, with ${plural(changes.length, 'change')}` : 'Valid, with no changes';
  return (
    <div className={styles.verdict}>
      <strong role="status" data-tone={isValid ? 'success' : 'danger'}>
        {isValid ? <CircleCheck /> : <CircleAlert />}
        {isValid ? valid : plural(problems.length, 'problem')}
      </strong>
      <ul aria-label={isValid ? 'Changed fields' : 'Problems'}>
        {problems.slice(0, MOST_SHOWN).map(({ line, column, field, cause }, index) => (
          <li key={index}>
            <small className="muted">
              Line {line}, column {column}
            </small>
            <div>
              {field && (
                <>
                  <code>{field}</code>:{' '}
                </>
              )}
              {cause}
            </div>
          </li>
        ))}
        {changes.slice(0, MOST_SHOWN).map(({ field, change }, index) => (
          <li key={index}>
            <span className="muted">{VERBS[change]}</span> <code>{field}</code>
          </li>
        ))}
      </ul>
      <small className="muted">
        A draft stays in this browser until you publish it. A revision keeps the values, and not the comments.
      </small>
    </div>
  );
}
