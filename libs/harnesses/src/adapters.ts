import type { Harness } from '#libs/contract';
import type { Adapter } from './adapter.js';
import { claudeCode } from './claude-code/index.js';
import { codex } from './codex/index.js';
import { cursor } from './cursor/index.js';
import { geminiCli } from './gemini-cli/index.js';
import { opencode } from './opencode/index.js';
import { opensre } from './opensre/index.js';
import { penguin } from './penguin/index.js';
import { pi } from './pi/index.js';

const ADAPTERS: Record<Harness, Adapter> = {
  'claude-code': claudeCode,
  codex,
  'gemini-cli': geminiCli,
  opencode,
  pi,
  cursor,
  opensre,
  penguin,
};

export const CONNECTORS = Object.values(ADAPTERS).flatMap(({ connector }) => connector ?? []);
export const ARCHIVES = Object.values(ADAPTERS).flatMap(({ archive }) => archive ?? []);
export const RESUMERS = Object.values(ADAPTERS).flatMap(({ resumer }) => resumer ?? []);
