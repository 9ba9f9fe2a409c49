-- Postgres's image runs this once, with psql, when its volume is empty. Carryover never sees the superuser's password.
\getenv password CARRYOVER_DATABASE_PASSWORD
CREATE ROLE carryover LOGIN CREATEROLE PASSWORD :'password';
CREATE DATABASE carryover OWNER carryover ENCODING 'UTF8' TEMPLATE template0;
