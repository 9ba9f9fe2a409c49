import { Option, type Command } from 'commander';
import { route, type GroupRule } from '#libs/contract';
import { defaultLeaf, group, leaf } from '../help.js';
import { named } from '../options.js';
import { type JsonOption, report, reportList, table } from '../output.js';
import { take } from '../take.js';
import { roleOption, workspacesOption, type GrantOptions } from '../team/members.js';
import { namesOf, tenantApi } from '../workspaces.js';

interface AddOptions extends GrantOptions {
  group?: string;
  emailDomain?: string;
}

const describeMatch = (rule: GroupRule): string =>
  rule.group === null ? `email domain ${rule.email_domain}` : `group ${rule.group}`;

function describeRules(rules: GroupRule[]): string {
  const rows = rules.map((rule) => [rule.id, describeMatch(rule), rule.role ?? 'none', namesOf(rule.workspaces)]);
  return table(['ID', 'FOR', 'ROLE', 'WORKSPACES'], rows);
}

function describeEffect(rule: GroupRule): string {
  const places = namesOf(rule.workspaces);
  return rule.role
    ? `anyone with the ${describeMatch(rule)} joins ${places} as ${rule.role}.`
    : `members with the ${describeMatch(rule)} join ${places}. With no --role, it lets nobody into the tenant.`;
}

async function list(options: JsonOption): Promise<void> {
  const rules = await take(tenantApi().list<GroupRule>('/v1/group_rules', { limit: 100 }));
  reportList(options, rules, describeRules, 'No group rules.');
}

async function add(options: AddOptions, command: Command): Promise<void> {
  if (options.group === undefined && options.emailDomain === undefined)
    command.error('error: give --group NAME or --email-domain DOMAIN');
  const rule = await tenantApi().post<GroupRule>('/v1/group_rules', {
    group: options.group,
    email_domain: options.emailDomain,
    role: options.role,
    workspaces: options.workspace,
  });
  report(options, rule, () => `Added ${rule.id}. At their next sign-in, ${describeEffect(rule)}`);
}

async function remove(id: string, options: JsonOption): Promise<void> {
  const rule = await tenantApi().delete<GroupRule>(route`/v1/group_rules/${id}`);
  report(
    options,
    rule,
    () => `Removed the rule for the ${describeMatch(rule)}. What it gave lasts until the next sign-in.`,
  );
}

export function registerGroupRule(program: Command): void {
  const rule = group(
    program,
    'group-rule',
    "Give roles and workspaces by the provider's groups, or by email domain.",
    'carryover group-rule',
    'carryover group-rule add --group engineering --role member',
  );
  defaultLeaf(rule, 'list', 'List group rules.', 'carryover group-rule list --json').action(list);
  leaf(
    rule,
    'add',
    'Add a rule, which is applied at each sign-in.',
    'carryover group-rule add --email-domain example.com --role viewer',
    'carryover group-rule add --group payments-team --workspace payments',
  )
    .addOption(new Option('--group <name>', 'a group, exactly as the provider names it').conflicts('emailDomain'))
    .option('--email-domain <domain>', 'what follows the @ of a verified address')
    .addOption(roleOption('with none, the rule only adds members to workspaces'))
    .addOption(workspacesOption())
    .action(add);
  leaf(rule, 'remove', 'Remove a rule.', 'carryover group-rule remove RULE_ID')
    .argument('<id>', 'as `group-rule list` shows it', named)
    .action(remove);
}
