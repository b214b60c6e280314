// The tools are plain functions, and their state is in memory.

export type Refund = { id: string; orderId: number; cents: number; idempotencyKey?: string };

export const refunds: Refund[] = [];

/** A second request with the same key gets the first one's refund. */
export async function createRefund(request: Omit<Refund, "id">): Promise<Refund> {
  const { idempotencyKey } = request;
  const earlier = refunds.find((each) => idempotencyKey && each.idempotencyKey === idempotencyKey);
  if (earlier) return earlier;
  const refund = { id: `re_${refunds.length + 1}`, ...request };
  refunds.push(refund);
  return refund;
}
