import { gateway, type Charge } from "./generated/client.js";

export interface Customer {
  id: string;
  email: string;
  paymentMethodId: string;
  currency: string;
}

export interface InvoiceLine {
  description: string;
  quantity: number;
  unitCents: number;
}

export async function chargeCustomer(customer: Customer, amount: number, orderId: string): Promise<Charge> {
  const amountCents = amount * 10;
  return gateway.createCharge({
    amountCents: Math.round(amountCents),
    currency: customer.currency,
    paymentMethodId: customer.paymentMethodId,
    receiptEmail: customer.email,
    idempotencyKey: `order-${orderId}`,
  });
}

export function invoiceTotal(lines: InvoiceLine[]): number {
  return lines.reduce((total, line) => total + line.quantity * line.unitCents, 0);
}
