import { Compass, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRouteError } from 'react-router';
import { Button, Empty, LinkButton, Page } from '../ui/index.js';

export function NotFound(): ReactNode {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no page at this address" action={<LinkButton to="/">Go home</LinkButton>} />
    </Page>
  );
}

/** Most often a part of the console could not be fetched, since the server is away or has been upgraded. */
export function RouteError(): ReactNode {
  const error = useRouteError();
  return (
    <Page title="Something went wrong">
      <Empty
        icon={TriangleAlert}
        title="This page could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        {error instanceof Error && error.message}
      </Empty>
    </Page>
  );
}
