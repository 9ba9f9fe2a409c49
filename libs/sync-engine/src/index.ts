export { decodeText, isIgnored, isMassDelete } from './files.js';
export { Ledger, writeOf, type Upload } from './ledger.js';
export { ancestorsOf, plan, type Base, type Local, type Remote, type Step, type Trees } from './plan.js';
