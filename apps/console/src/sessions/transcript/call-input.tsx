import { Circle, CircleCheck, CircleDot } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Call, Todo } from '#libs/contract';
import { fieldsOf, viewOf, type Field } from './call-view.js';
import { Clipped, ClippedChange } from './clipped.js';
import styles from './rows.module.css';

const TODO_MARKS = {
  pending: <Circle role="img" aria-label="To do" />,
  in_progress: <CircleDot role="img" aria-label="Under way" />,
  done: <CircleCheck role="img" aria-label="Done" />,
};

/** With `whole`, nothing is clipped: for a call that someone is asked to approve. */
export function CallInput({ call, whole }: { call: Call; whole?: boolean }): ReactNode {
  // What another tool makes of its input is only a guess, which is not good enough for an approval.
  if (whole && call.type !== 'agent.tool_use') return <Fields fields={fieldsOf(call.input)} />;
  const { command, change, todos, fields, gist, kind } = viewOf(call);
  const idOf = (part: string): string | undefined => (whole ? undefined : `${call.id}:${part}`);
  const shown = fields.filter(([, value]) => whole || kind !== 'edit' || value !== gist);
  return (
    <>
      {command && (
        <div className={styles.command}>
          <Clipped id={idOf('command')} text={command} />
        </div>
      )}
      <Fields id={idOf('field')} fields={shown} />
      {change && <ClippedChange id={idOf('change')} change={change} />}
      {todos && <Todos todos={todos} />}
    </>
  );
}

function Fields({ id, fields }: { id?: string; fields: Field[] }): ReactNode {
  if (fields.length === 0) return null;
  return (
    <dl className={styles.fields}>
      {fields.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Clipped id={id && `${id}:${name}`} text={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Todos({ todos }: { todos: Todo[] }): ReactNode {
  return (
    <ul className={styles.todos}>
      {todos.map(({ text, status }, index) => (
        <li key={index} data-status={status}>
          {TODO_MARKS[status]}
          {text}
        </li>
      ))}
    </ul>
  );
}
