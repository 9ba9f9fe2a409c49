import type { ReactNode } from 'react';
import { Link, useLocation, useParams } from 'react-router';
import { route, type MemoryVersion } from '#libs/contract';
import { useGet } from '../../api/hooks.js';
import { usePaths } from '../../shell/viewer.js';
import { Loaded, More, Time } from '../../ui/index.js';
import styles from './history.module.css';
import { VersionView } from './version-view.js';
import { describeChange, useMemoryContext, useVersions } from './versions.js';

export function HistoryTab(): ReactNode {
  const [{ latest, versions }, paths, { search }] = [useMemoryContext(), usePaths(), useLocation()];
  const { version: chosen = latest.id } = useParams();
  const [list, version] = [useVersions(latest.memory_id), useGet<MemoryVersion>(route`/v1/memory_versions/${chosen}`)];
  return (
    <div className={styles.history}>
      <nav aria-label="Versions" className={styles.versions}>
        {versions.map((one, index) => (
          <Link
            key={one.id}
            to={paths.version(one.memory_store_id, one.memory_id, one.id) + search}
            aria-current={one.id === chosen}
          >
            <div>
              <strong>{one.redacted_at ? 'Redacted' : describeChange(one, versions[index + 1])}</strong>
              <small className="muted">
                <Time at={one.created_at} />
              </small>
            </div>
            <small className="muted truncate">{one.author.email}</small>
          </Link>
        ))}
        <More list={list} />
      </nav>
      <Loaded query={version}>{(one) => <VersionView version={one} />}</Loaded>
    </div>
  );
}
