import { createSocket } from 'node:dgram';
import { once } from 'node:events';

const HEADER = 12;
const [TYPE_A, CLASS_IN] = [1, 1];

/** A name server on loopback that gives every name the same IPv4 addresses, as Docker's does for a service. */
export async function startDns(addresses: () => string[]) {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  socket.on('message', (query, asker) => {
    const question = query.subarray(HEADER, query.indexOf(0, HEADER) + 5);
    const answers = addresses().map((address) =>
      Buffer.from([0xc0, HEADER, 0, TYPE_A, 0, CLASS_IN, 0, 0, 2, 88, 0, 4, ...address.split('.').map(Number)]),
    );
    const header = Buffer.from([query[0], query[1], 0x81, 0x80, 0, 1, 0, answers.length, 0, 0, 0, 0]);
    socket.send(Buffer.concat([header, question, ...answers]), asker.port, asker.address);
  });
  await once(socket, 'listening');
  return { address: `127.0.0.1:${socket.address().port}`, close: () => socket.close() };
}
