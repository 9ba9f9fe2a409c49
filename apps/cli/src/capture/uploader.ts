// The build bundles this file as dist/uploader.cjs. A hook starts it with the token of a lock that is held for it.
import { messageOf, Spool, upload, UploadLock } from '#libs/client';
import { findRecorder } from '#libs/harnesses';

const spool = new Spool();
upload(spool, new UploadLock(spool, process.argv[2] ?? ''), findRecorder).catch((error: unknown) => {
  spool.log(`The uploader stopped: ${messageOf(error)}`);
  process.exitCode = 1;
});
