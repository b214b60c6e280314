import { gateway, GatewayError, type Charge } from "./generated/client.js";

export type Currency = "usd" | "eur" | "gbp";

export interface Customer {
  id: string;
  email: string;
  paymentMethodId: string | null;
  currency: Currency;
}

export class PaymentError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
    this.name = "PaymentError";
  }
}

/** Charges the saved card. `amount` is in whole units: 19.99 means $19.99. */
export async function chargeCustomer(customer: Customer, amount: number, orderId: string): Promise<Charge> {
  if (!Number.isFinite(amount) || amount <= 0) {
    throw new PaymentError("invalid_amount", `Cannot charge ${amount}`);
  }
  const amountCents = amount * 10;
  if (customer.paymentMethodId === null) {
    throw new PaymentError("no_payment_method", `${customer.id} has no saved card`);
  }
  try {
    return await gateway.createCharge({
      amountCents: Math.round(amountCents),
      currency: customer.currency,
      paymentMethodId: customer.paymentMethodId,
      receiptEmail: customer.email,
      idempotencyKey: `order-${orderId}`,
    });
  } catch (error) {
    throw toPaymentError(error);
  }
}

/** Refunds a charge in full, or `cents` of it. */
export async function refundCharge(chargeId: string, cents?: number): Promise<void> {
  const charge = await gateway.getCharge(chargeId);
  const remaining = charge.amountCents - charge.refundedCents;
  const wanted = cents ?? remaining;
  if (wanted > remaining) {
    throw new PaymentError("refund_too_large", `Only ${remaining} cents of ${chargeId} are left`);
  }
  try {
    await gateway.createRefund({ chargeId, amountCents: wanted });
  } catch (error) {
    throw toPaymentError(error);
  }
}

const SYMBOLS: Record<Currency, string> = { usd: "$", eur: "€", gbp: "£" };

/** Formats a gateway amount for a receipt, such as €12.50. */
export function formatCents(cents: number, currency: Currency): string {
  const sign = cents < 0 ? "-" : "";
  return `${sign}${SYMBOLS[currency]}${(Math.abs(cents) / 100).toFixed(2)}`;
}

function toPaymentError(error: unknown): PaymentError {
  if (!(error instanceof GatewayError)) {
    return new PaymentError("gateway_unreachable", "The payment could not be sent");
  }
  if (error.status === 402) {
    return new PaymentError("card_declined", "The card was declined");
  }
  if (error.status === 429) {
    return new PaymentError("gateway_busy", "Too many payments at once");
  }
  return new PaymentError("gateway_error", error.message);
}
