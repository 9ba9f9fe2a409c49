import { Eraser, Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ERASED, LeakedString, plural, type ErasureReport } from '#libs/contract';
import { useApi } from '../api/hooks.js';
import { useIsAdmin } from '../team/lookups.js';
import { Points } from '../team/parts.js';
import { Button, Card, Checkbox, Confirm, Form, Page, TextArea, useShow } from '../ui/index.js';
import { Report } from './erasure-report.js';
import { KeptOut } from './kept-out.js';
import styles from './oversight.module.css';

/** The string lives in this page's state alone: in no URL, draft or cached query. */
interface Finding {
  text: string;
  report: ErasureReport;
}

interface SearchProps {
  text: string;
  onChange: (text: string) => void;
  onFound: (finding: Finding) => void;
}

function SearchForm({ text, onChange, onFound }: SearchProps): ReactNode {
  const api = useApi();
  const [isShown, setShown] = useState(false);
  async function look(): Promise<void> {
    const leak = { text: text.trim() };
    const [issue] = LeakedString.safeParse(leak).error?.issues ?? [];
    if (issue) throw new Error(`The string ${issue.message}.`);
    onFound({ ...leak, report: await api.post<ErasureReport>('/v1/erasures/preview', leak) });
  }
  const buttons = (busy: boolean): ReactNode => (
    <div className="row">
      <Checkbox label="Show the string" checked={isShown} onChange={({ target }) => setShown(target.checked)} />
      <span className="at-end">
        <Button type="submit" variant="primary" icon={Search} busy={busy}>
          Find it
        </Button>
      </span>
    </div>
  );
  return (
    <Form onSubmit={look} buttons={buttons}>
      <div className={isShown ? undefined : styles.unseen}>
        <TextArea
          label="The string"
          hint="Case counts. It is not logged or stored, and finding it changes nothing."
          rows={2}
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          value={text}
          onChange={({ target }) => onChange(target.value)}
        />
      </div>
    </Form>
  );
}

function EraseButton({
  finding: { text, report },
  onErased,
}: {
  finding: Finding;
  onErased: (report: ErasureReport) => void;
}): ReactNode {
  const [api, show] = [useApi(), useShow()];
  const rows = report.rows - report.occurrences.reduce((sum, { rows, erasable }) => sum + (erasable ? 0 : rows), 0);
  const confirm = (
    <Confirm
      title="Erase it from the whole tenant?"
      action="Erase for good"
      typed="erase"
      onSubmit={async () => onErased(await api.post<ErasureReport>('/v1/erasures', { text }))}
    >
      <Points>
        <li>
          <code>{ERASED}</code> takes its place in {plural(rows, 'record')}, private sessions included.
        </li>
        <li>From now on it is masked in whatever agents record or write.</li>
        <li>There is no undo. It goes on if you leave this page.</li>
      </Points>
    </Confirm>
  );
  return (
    <Button variant="danger" icon={Eraser} onClick={() => show(confirm)}>
      {rows > 0 ? 'Erase it' : 'Keep it out'}
    </Button>
  );
}

function OutOfReach(): ReactNode {
  return (
    <Card title="What erasure cannot reach">
      <Points>
        <li>
          <strong>Git history.</strong> A link pushes a clean commit and rewrites none.
        </li>
        <li>
          <strong>Backups and exports,</strong> and Postgres’s own files until it reuses their space.
        </li>
        <li>
          <strong>Members’ machines:</strong> agents’ transcripts, unsent events, and folders until their next sync.
        </li>
        <li>
          <strong>What a model has seen.</strong> A running agent still has it in its context.
        </li>
        <li>
          <strong>Other spellings,</strong> such as Base64 or another case. Erase each of those too.
        </li>
        <li>
          <strong>The audit log, revisions and names that decide access.</strong> These are reported and kept.
        </li>
      </Points>
    </Card>
  );
}

function FindAndErase(): ReactNode {
  const [text, setText] = useState('');
  const [finding, setFinding] = useState<Finding>();
  function onErased(report: ErasureReport): void {
    const kept = report.erasure?.state === 'finished' ? '' : text.trim();
    setText(kept);
    setFinding({ text: kept, report });
  }
  return (
    <>
      <Card>
        <SearchForm text={text} onChange={setText} onFound={setFinding} />
      </Card>
      {finding?.text === text.trim() && (
        <Report
          report={finding.report}
          action={finding.text && <EraseButton finding={finding} onErased={onErased} />}
        />
      )}
    </>
  );
}

export function ErasurePage(): ReactNode {
  return (
    <Page
      title="Erasure"
      description="Find a leaked string in every workspace, erase it and keep it out. If it is a secret, revoke it first."
      layout="narrow"
    >
      {useIsAdmin() && <FindAndErase />}
      <KeptOut />
      <OutOfReach />
    </Page>
  );
}
