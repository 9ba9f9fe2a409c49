-- The subquery reads the tenant once for a statement, and not several times for each of the hundred rows that a write
-- changes. Other tables keep the plain call, whose value the planner can use in its estimates.
ALTER POLICY tenant_isolation ON search_postings USING (tenant_id = (SELECT current_tenant()));
