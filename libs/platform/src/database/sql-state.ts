import pg from 'pg';

interface AdapterError {
  cause?: { originalCode?: string };
}

/** Postgres's own code for a failure, whether it came through pg or, in one of two wrappings, through Prisma. */
export function sqlStateOf(error: unknown): string | undefined {
  if (error instanceof pg.DatabaseError) return error.code;
  const prisma = Object(error) as AdapterError & { meta?: { driverAdapterError?: AdapterError } };
  return (prisma.meta?.driverAdapterError ?? prisma).cause?.originalCode;
}
