import { useState, type KeyboardEvent, type ReactNode } from 'react';
import { sum } from '../numbers.js';
import { formatCompact, formatCount } from '../ui/index.js';
import styles from './bars.module.css';

export interface BarChartProps {
  label: string;
  /** As in 2026-03-31, oldest first. */
  days: string[];
  /** Stacked from the bottom, each with a value for every day. Colours repeat after the sixth. */
  series: { name: string; values: number[] }[];
  format?: (value: number) => string;
}

type Chart = Required<BarChartProps>;

const COLOURS = 6;
const MOST_DATES = 7;
const MOST_STEPS = 4;

const totalOn = (series: Chart['series'], day: number): number => sum(series.map(({ values }) => values[day] ?? 0));

function nameOf(day: string, weekday?: 'short'): string {
  return new Date(day).toLocaleDateString(undefined, { weekday, day: 'numeric', month: 'short', timeZone: 'UTC' });
}

/** Round whole numbers, from one that no bar passes down to zero. */
function ticksFor(highest: number): number[] {
  const least = Math.max(highest / MOST_STEPS, 1);
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= least) ?? 10);
  const steps = Math.max(Math.ceil(highest / step), 1);
  return Array.from({ length: steps + 1 }, (_, index) => (steps - index) * step);
}

export function Bars({ label, days, series, format }: BarChartProps): ReactNode {
  const chart = { label, days, series, format: format ?? formatCount };
  const ticks = ticksFor(Math.max(0, ...days.map((_, day) => totalOn(series, day))));
  return (
    <div className={styles.chart}>
      <ul className={styles.legend} aria-hidden>
        {series.map(({ name, values }, index) => (
          <li key={name}>
            <i data-colour={index % COLOURS} />
            <span className="truncate">{name}</span>
            <strong>{chart.format(sum(values))}</strong>
          </li>
        ))}
      </ul>
      <div className={styles.axis} aria-hidden>
        {ticks.map((tick) => (
          <span key={tick}>{(format ?? formatCompact)(tick)}</span>
        ))}
      </div>
      <Plot {...chart} ticks={ticks} />
      <Dates days={days} />
      <Figures {...chart} />
    </div>
  );
}

/** To a screen reader it is a slider over the days, which reads out the one that it is on. */
function Plot({ ticks, ...chart }: Chart & { ticks: number[] }): ReactNode {
  const { label, days, series, format } = chart;
  const [chosen, choose] = useState<number>();
  const [last, top] = [days.length - 1, ticks[0] ?? 1];
  const at = Math.min(chosen ?? last, last);
  const figures = series.map(({ name, values }) => `${name} ${format(values[at] ?? 0)}`);

  function move(event: KeyboardEvent): void {
    const to = { ArrowLeft: at - 1, ArrowDown: at - 1, ArrowRight: at + 1, ArrowUp: at + 1, Home: 0, End: last }[
      event.key
    ];
    if (event.key === 'Escape') choose(undefined);
    if (to === undefined) return;
    event.preventDefault();
    choose(Math.max(0, Math.min(to, last)));
  }
  if (last < 0) return <div className={styles.plot} />;
  return (
    <div
      role="slider"
      tabIndex={0}
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={at}
      aria-valuetext={`${nameOf(days[at] ?? '', 'short')}: ${figures.join(', ')}`}
      className={styles.plot}
      style={{ backgroundSize: `100% ${100 / (ticks.length - 1)}%` }}
      onKeyDown={move}
      onFocus={() => choose(at)}
      onBlur={() => choose(undefined)}
      onPointerLeave={() => choose(undefined)}
    >
      {days.map((name, day) => (
        <div key={name} className={styles.day} data-chosen={day === chosen} onPointerEnter={() => choose(day)}>
          <div className={styles.bar} style={{ height: `${(100 * totalOn(series, day)) / top}%` }}>
            {series.map(({ values }, index) => (
              <i key={index} data-colour={index % COLOURS} style={{ flexGrow: values[day] ?? 0 }} />
            ))}
          </div>
        </div>
      ))}
      {days.every((_, day) => totalOn(series, day) === 0) && <p className={styles.nothing}>Nothing on these days</p>}
      {chosen !== undefined && <Readout {...chart} day={at} />}
    </div>
  );
}

/** Beside its bar, on the side that has more room. */
function Readout({ days, series, format, day }: Chart & { day: number }): ReactNode {
  const share = (count: number): string => `${(100 * count) / days.length}%`;
  const place = day < days.length / 2 ? { left: share(day + 1) } : { right: share(days.length - day) };
  return (
    <div className={styles.readout} style={place}>
      <strong>{nameOf(days[day] ?? '', 'short')}</strong>
      {series.map(({ name, values }, index) => (
        <div key={name}>
          <i data-colour={index % COLOURS} />
          <span className="truncate">{name}</span>
          <strong>{format(values[day] ?? 0)}</strong>
        </div>
      ))}
    </div>
  );
}

/** Counted back from the last day, so that it always has its date. */
function Dates({ days }: { days: string[] }): ReactNode {
  const every = Math.ceil(days.length / MOST_DATES);
  return (
    <div className={styles.dates} aria-hidden>
      {days.map((day, index) => {
        const back = (days.length - 1 - index) / every;
        return <div key={day}>{Number.isInteger(back) && <span data-minor={back % 2 === 1}>{nameOf(day)}</span>}</div>;
      })}
    </div>
  );
}

function Figures({ label, days, series, format }: Chart): ReactNode {
  return (
    <div className="visually-hidden">
      <table aria-label={`${label}, as a table`}>
        <thead>
          <tr>
            {['Day', ...series.map(({ name }) => name)].map((name, index) => (
              <th key={index} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {days.map((day, index) => (
            <tr key={day}>
              <th scope="row">{nameOf(day, 'short')}</th>
              {series.map(({ name, values }) => (
                <td key={name}>{format(values[index] ?? 0)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
