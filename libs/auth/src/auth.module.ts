import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { BodyReader } from '#libs/platform';
import { AccessWatch } from './access/access-watch.js';
import { AccessGuard } from './access/access.guard.js';
import { Authenticator } from './access/authenticator.js';
import { BodyGuard } from './access/body.guard.js';
import { Cookies } from './access/cookies.js';
import { MeController } from './access/me.controller.js';
import { Principals } from './access/principals.js';
import { RequestLimits } from './access/request-limits.js';
import { AuditLog } from './audit/audit-log.js';
import { AuditController } from './audit/audit.controller.js';
import { AuditService } from './audit/audit.service.js';
import { Codes } from './credentials/codes.js';
import { Credentials } from './credentials/credentials.js';
import { KeysController } from './credentials/keys.controller.js';
import { KeysService } from './credentials/keys.service.js';
import { OperatorKeys } from './credentials/operator-keys.js';
import { WorkTokens } from './credentials/work-tokens.js';
import { GroupRules } from './members/group-rules.js';
import { Invitations } from './members/invitations.js';
import { JoiningController } from './members/joining.controller.js';
import { MembersController } from './members/members.controller.js';
import { Members } from './members/members.js';
import { MembersService } from './members/members.service.js';
import { TeamChanges } from './members/team-changes.js';
import { WorkspaceMembers } from './members/workspace-members.js';
import { ConsentController } from './oauth/consent.controller.js';
import { DeviceSignIns } from './oauth/device-sign-ins.js';
import { DeviceController } from './oauth/device.controller.js';
import { McpTokens } from './oauth/mcp-tokens.js';
import { OAuthController } from './oauth/oauth.controller.js';
import { Admission } from './sign-in/admission.js';
import { BackchannelLogout } from './sign-in/backchannel-logout.js';
import { BrowserSessions } from './sign-in/browser-sessions.js';
import { SignOutController } from './sign-in/sign-out.controller.js';
import { OidcFlow } from './sign-in/oidc-flow.js';
import { ProviderController } from './sign-in/provider.controller.js';
import { ProviderService } from './sign-in/provider.service.js';
import { Providers } from './sign-in/providers.js';
import { ProxySignIn } from './sign-in/proxy-sign-in.js';
import { SignInController } from './sign-in/sign-in.controller.js';
import { TenantController } from './tenants/tenant.controller.js';
import { Tenants } from './tenants/tenants.js';

const SHARED = [
  AccessWatch,
  Admission,
  AuditLog,
  BrowserSessions,
  Codes,
  Credentials,
  GroupRules,
  Invitations,
  KeysService,
  Members,
  MembersService,
  OperatorKeys,
  Principals,
  TeamChanges,
  Tenants,
  WorkspaceMembers,
  WorkTokens,
];

/** Tenants, members, credentials and the audit log, for any module or process. */
@Module({ providers: SHARED, exports: SHARED })
export class AuthModule {}

/** The guard before every route, and the routes of signing in and of managing a team. */
@Module({
  imports: [AuthModule],
  controllers: [
    AuditController,
    ConsentController,
    DeviceController,
    SignOutController,
    JoiningController,
    KeysController,
    MeController,
    MembersController,
    OAuthController,
    ProviderController,
    SignInController,
    TenantController,
  ],
  providers: [
    // They run in this order.
    { provide: APP_GUARD, useClass: AccessGuard },
    { provide: APP_GUARD, useClass: BodyGuard },
    AuditService,
    Authenticator,
    BackchannelLogout,
    BodyReader,
    Cookies,
    DeviceSignIns,
    McpTokens,
    OidcFlow,
    Providers,
    ProviderService,
    ProxySignIn,
    RequestLimits,
  ],
})
export class AuthRoutesModule {}
