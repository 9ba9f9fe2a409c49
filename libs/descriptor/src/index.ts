export { describeChange, diffDescriptors, type Change } from './diff.js';
export { describeProblem, MOST_FILE_BYTES, readDescriptor, type Problem, type Reading } from './read.js';
export { toEditableYaml, toJson, toPlainYaml, toYaml } from './write.js';
