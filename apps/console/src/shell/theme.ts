import { stored } from '../ui/storage.js';

export const THEMES = ['system', 'light', 'dark'] as const;
export type Theme = (typeof THEMES)[number];

export const savedTheme = (): Theme => THEMES.find((theme) => theme === stored.get('theme')) ?? 'system';

export function applySavedTheme(): void {
  document.documentElement.dataset.theme = savedTheme();
}

export function chooseTheme(theme: Theme): void {
  stored.set('theme', theme);
  document.documentElement.dataset.theme = theme;
}
