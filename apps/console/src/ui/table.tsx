import type { ReactNode } from 'react';
import styles from './table.module.css';

export interface Column<Row> {
  /** Leave it out for the column of a row's menu or buttons. */
  name?: string;
  cell: (row: Row) => ReactNode;
  numeric?: boolean;
  /** Left out on a phone. */
  minor?: boolean;
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  keyOf: (row: Row) => string;
  /** The first takes the width that the others leave. On a phone each row is a block, headed by it. */
  columns: Column<Row>[];
}

export function Table<Row>({ label, rows, keyOf, columns }: TableProps<Row>): ReactNode {
  const marks = ({ name, numeric, minor }: Column<Row>) => ({
    'data-actions': name ? undefined : '',
    'data-numeric': numeric,
    'data-minor': minor,
  });
  return (
    <div className={styles.scroller}>
      <table aria-label={label} className={styles.table}>
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th key={index} scope="col" {...marks(column)}>
                {column.name ?? <span className="visually-hidden">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column, index) => (
                <td key={index} data-name={column.name} {...marks(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
