"""Chart builders and chart exports."""
