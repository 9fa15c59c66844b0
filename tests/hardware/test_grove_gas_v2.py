from pytest import approx


def test_each_sensor_gives_its_volts(on_board):
    code = "volts['grove'][:4] = [0.4, 1.1, 2.2, 3.0]; result = read()"
    assert on_board(code, board="grove") == approx([0.4, 1.1, 2.2, 3.0], abs=0.002)


def test_the_heaters_are_switched_on_again_after_a_loss_of_power(on_board):
    code = """
        result = [read([1])[1]]
        module = chips.pop(0x08)
        result.append(read([1]))
        chips[0x08] = module
        module.power_on()
        result.append(read([1])[1])
        module.power_on()  # unseen, between two samples
        result += [read([1]), read([1])[1]]
    """
    working = approx(2.5, abs=0.002)
    expected = [working, "GM-302B missing", working, "GM-302B zero", working]
    assert on_board(code, board="grove") == expected


def test_a_saturated_sensor_and_another_chip_are_faults(on_board):
    code = """
        volts['grove'][2] = 3.3
        result = [read()]
        chips[0x08].read = lambda count: b"\\xff" * count
        result.append(read())
    """
    assert on_board(code, board="grove") == ["GM-502B full_scale", "GM-102B missing"]
