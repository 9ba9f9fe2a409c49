import type { NestExpressApplication } from '@nestjs/platform-express';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { VERSION } from '#libs/platform';

/** Serves `/openapi.json`, made from the routes' own schemas when it is first asked for. */
export function serveOpenApi(app: NestExpressApplication): void {
  const about = new DocumentBuilder()
    .setOpenAPIVersion('3.1.0')
    .setTitle('Carryover')
    .setDescription("Shared memory, session history and handoffs for a team's AI agents.")
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', bearerFormat: 'API key' })
    .addApiKey({ type: 'apiKey', in: 'header', name: 'x-api-key' }, 'x-api-key')
    .addSecurityRequirements('bearer')
    .addSecurityRequirements('x-api-key')
    .build();
  let document: OpenAPIObject | undefined;
  SwaggerModule.setup('/', app, () => (document ??= SwaggerModule.createDocument(app, about)), {
    ui: false,
    raw: ['json'],
    jsonDocumentUrl: '/openapi.json',
  });
}
