export { ErasureModule } from './erasure/erasure.module.js';
export { PLACES } from './erasure/places.js';
export { RetentionModule } from './retention.module.js';
