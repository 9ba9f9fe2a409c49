export { mayCapture, withoutToolOutput, type CaptureRules } from './capture-rules.js';
export { findSecrets, redactText, type Secret } from './redact.js';
export { scrub, type ScrubOptions, scrubText } from './scrub.js';
export { cleanText, clipText, stripBriefings } from './text.js';
export { MASK } from './values.js';
export { matchesRemote, normalizeRemote, normalizeTypedRemote, workspaceOfRemote } from './remotes.js';
