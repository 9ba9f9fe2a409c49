import type { ApiClient, Who } from '#libs/client';
import type { Me } from '#libs/contract';

/** The server is asked only about a key from the environment. */
export async function whoIs(api: ApiClient): Promise<Who> {
  return api.signIn.who ?? api.get<Me>('/v1/me');
}
