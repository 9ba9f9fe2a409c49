import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

/** An address, or a range in CIDR notation. */
export function isRange(text: string): boolean {
  const [address = ''] = text.split('/');
  return isIP(address) !== 0 && (address === text || ipaddr.isValidCIDR(text));
}

export function isHostName(text: string): boolean {
  return /^([a-z\d_-]+\.)*[a-z][a-z\d_-]*$/.test(text);
}

/** An IPv4 address written as IPv6 counts as IPv4. Items that are not ranges match nothing. */
export function isInRanges(text: string, ranges: readonly string[]): boolean {
  if (isIP(text) === 0) return false;
  const address = ipaddr.process(text);
  return ranges.filter(isRange).some((range) => {
    const [base, bits] = range.includes('/') ? ipaddr.parseCIDR(range) : [ipaddr.process(range), undefined];
    return base.kind() === address.kind() && address.match(base, bits ?? base.toByteArray().length * 8);
  });
}

/** Only what is routed on the internet. Loopback, private, link-local and every other special range is not. */
export function isPublic(text: string): boolean {
  if (isIP(text) === 0) return false;
  const address = ipaddr.process(text);
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || address.match(GLOBAL_IPV6));
}

/** Whether a tenant's URL may lead to this address, which its host is or resolves to. */
export function mayCall(host: string, address: string, allowed: readonly string[]): boolean {
  return isPublic(address) || allowed.includes(host.toLowerCase()) || isInRanges(address, allowed);
}

/** A URL's `hostname`. */
export function isLoopbackHost(host: string): boolean {
  return host === 'localhost' || isInRanges(host.replace(/^\[|\]$/g, ''), ['127.0.0.0/8', '::1']);
}

/** What one subscriber has: a whole /64 in IPv6. */
export function networkOf(text: string): string {
  if (isIP(text) === 0) return text;
  return ipaddr.process(text).toByteArray().slice(0, 8).join('.');
}
