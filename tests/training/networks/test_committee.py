import torch

from surgicue.training.networks.committee import Committee


def test_the_wide_network_is_the_mean_of_the_members():
    torch.manual_seed(0)
    committee = Committee(inputs=6, hidden=4, outputs=3, dropout=0.5).eval()
    for parameter in committee.parameters():
        parameter.data.normal_()
    features = 3 * torch.randn(2, 10, 6) + 1
    committee.measure(features[0])
    expected = committee.members(features.flatten(0, 1)).mean(0)
    torch.testing.assert_close(committee(features).flatten(0, 1), expected)
