import { Check, ChevronsUpDown, LogOut, Monitor, Moon, Plug, Search, Sun } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { NavLink, useNavigate } from 'react-router';
import { useAction } from '../api/hooks.js';
import { pathsIn } from '../paths.js';
import { useOpenSearch } from '../search/search-key.js';
import { Avatar, Menu, MenuItem, MenuSeparator } from '../ui/index.js';
import logo from './logo.svg';
import { TENANT_SECTION, workspaceSections, type Section } from './navigation.js';
import styles from './sidebar.module.css';
import { signOut } from './sign-in.js';
import { chooseTheme, savedTheme, THEMES } from './theme.js';
import { useViewer } from './viewer.js';

export function Sidebar(): ReactNode {
  const { workspace } = useViewer();
  const sections = [...(workspace ? workspaceSections(pathsIn(workspace.name)) : []), TENANT_SECTION];
  return (
    <div className={styles.sidebar}>
      <WorkspaceMenu />
      {workspace && <SearchButton />}
      <nav aria-label="Main" className={styles.nav}>
        {sections.map((section) => (
          <Places key={section.heading ?? ''} {...section} />
        ))}
      </nav>
      <AccountMenu />
    </div>
  );
}

function Places({ heading, places }: Section): ReactNode {
  const { can } = useViewer();
  return (
    <div>
      {heading && <p className={styles.heading}>{heading}</p>}
      <ul aria-label={heading}>
        {places
          .filter(({ needs }) => !needs || can(needs))
          .map(({ name, to, icon: Icon, end }) => (
            <li key={to}>
              <NavLink to={to} end={end} className={styles.place}>
                <Icon />
                {name}
              </NavLink>
            </li>
          ))}
      </ul>
    </div>
  );
}

function SearchButton(): ReactNode {
  return (
    <button className={styles.search} onClick={useOpenSearch()} aria-keyshortcuts="/">
      <Search />
      Search
      <kbd aria-hidden>/</kbd>
    </button>
  );
}

function WorkspaceMenu(): ReactNode {
  const { me, workspace } = useViewer();
  const navigate = useNavigate();
  const trigger = (
    <button className={styles.switcher} disabled={!workspace}>
      <img src={logo} alt="Workspace" width={26} height={26} />
      <span>
        <strong>{workspace?.name ?? 'Carryover'}</strong>
        <small>{me.tenant.slug}</small>
      </span>
      <ChevronsUpDown />
    </button>
  );
  return (
    <Menu trigger={trigger} align="start">
      {me.workspaces.map(({ id, name }) => (
        <MenuItem key={id} onSelect={() => void navigate(pathsIn(name).home)}>
          {name}
          {id === workspace?.id && <Check aria-label="(current)" className="at-end" />}
        </MenuItem>
      ))}
    </Menu>
  );
}

const THEME_ITEMS = {
  system: { name: 'System theme', icon: Monitor },
  light: { name: 'Light theme', icon: Sun },
  dark: { name: 'Dark theme', icon: Moon },
};

function AccountMenu(): ReactNode {
  const { me, workspace } = useViewer();
  const [current, setCurrent] = useState(savedTheme);
  const navigate = useNavigate();
  const leave = useAction(signOut);
  const trigger = (
    <button className={styles.switcher}>
      <Avatar email={me.member.email} size={26} />
      <span>
        <strong>{me.member.email}</strong>
        <small>{me.member.role}</small>
      </span>
      <ChevronsUpDown />
    </button>
  );
  return (
    <Menu trigger={trigger} align="start">
      {workspace && (
        <MenuItem icon={Plug} onSelect={() => void navigate(pathsIn(workspace.name).connect)}>
          Connect an agent
        </MenuItem>
      )}
      <MenuSeparator />
      {THEMES.map((theme) => (
        <MenuItem
          key={theme}
          icon={THEME_ITEMS[theme].icon}
          onSelect={() => {
            chooseTheme(theme);
            setCurrent(theme);
          }}
        >
          {THEME_ITEMS[theme].name}
          {theme === current && <Check aria-label="(current)" className="at-end" />}
        </MenuItem>
      ))}
      {me.signed_in_by === 'browser' && (
        <>
          <MenuSeparator />
          <MenuItem icon={LogOut} onSelect={() => leave.mutate()}>
            Sign out
          </MenuItem>
        </>
      )}
    </Menu>
  );
}
